#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gcheapctl's minimum mutator utilisation, on made-up logs.
# Needs: usual host
exec /usr/bin/python3 -B "$(dirname "$0")/gcheapctl/utilisation.py" "$1"
