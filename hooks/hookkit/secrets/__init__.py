"""Secret detection, exposure conditions before a call, and output masking after it."""
