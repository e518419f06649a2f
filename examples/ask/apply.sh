#!/bin/sh
# Stands in for "terraform apply". Run it behind a person who sees the plan and a screenshot:
#   holdpoint ask "Apply the plan?" --attach plan.txt --attach shot.png -- ./apply.sh
echo "Applied $(grep -c . plan.txt) lines of the plan."
