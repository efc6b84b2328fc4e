"""The form over a workload file. It holds nothing that the file does not."""
