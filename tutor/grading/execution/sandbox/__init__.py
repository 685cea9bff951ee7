"""The Linux sandbox: Landlock for files, and seccomp for system calls."""
