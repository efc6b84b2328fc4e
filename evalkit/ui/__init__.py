"""What every view is built from: templates, styles, charts, fields and the live widget."""
