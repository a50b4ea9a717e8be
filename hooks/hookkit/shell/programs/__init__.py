"""Program specs: each program's options, the commands it runs and the files it accesses."""
