#!/bin/sh
# Stands for anything that must not happen twice.
echo "Deployed release 7."
