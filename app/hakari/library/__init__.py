"""What `import hakari` offers. The analysis commands and "Analyse a file" call it too."""
