#!/bin/sh
# Oozie runs only a program of the working directory itself, and has unpacked the tarball into the folder ladle.
exec ladle/*/bin/sqoop "$@"
