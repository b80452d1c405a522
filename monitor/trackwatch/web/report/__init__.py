"""Period scores over HTTP: the page, the files to download, and the command's route."""
