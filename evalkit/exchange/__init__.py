"""The published place of the record's JSON Schema, `record.schema.json`."""
