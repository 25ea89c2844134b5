"""What `defectbot init` looks at in a project, and the files that it writes."""
