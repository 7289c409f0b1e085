# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the checks that compare what the module imports with what a kernel exports.

# source_exports DIR: the symbols that the core of this kernel source exports to any module.
source_exports()
{
	grep -rhoP --include='*.[chS]' '^\s*EXPORT_(PER_CPU_)?SYMBOL(_GPL)?\(\K\w+' \
		"$1"/{arch/x86,drivers/char/misc.c,fs/*.c,io_uring,kernel,lib,mm}
}

# unexported_imports MODULE: prints those of its imports that are not among the lines it reads.
unexported_imports()
{
	# What the compiler, static calls, tracepoints and parameters bring in, through macros.
	local generated='^(__SC[KT]__|__tracepoint_|bpf_trace_run|__x86_(indirect|return)_thunk|__fentry__$'
	generated+='|param_ops_|__this_module$)'

	sort -u | comm -13 - <(nm -uj "$1" | grep -vE "$generated" | sort)
}
