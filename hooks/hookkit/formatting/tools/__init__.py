"""One module for each kind of formatter. The registry loads the built-in ones on demand."""
