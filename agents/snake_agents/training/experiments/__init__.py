"""Many runs in one command: sweeps and the benchmark suite."""
