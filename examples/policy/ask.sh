#!/bin/sh
# A refund from a script: sh ask.sh 500
holdpoint ask "Refund $1?" --tool refund_order --arguments "{\"amount\": $1}" -- echo "Refunded $1"
