"""End-to-end process timings, interleaved within one run. Run with `python -m benchmarks`."""
