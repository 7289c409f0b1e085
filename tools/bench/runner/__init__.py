# SPDX-License-Identifier: MIT
"""The benchmark runner: plans runs, executes them and reports on them."""
