"""Client protocol adapters and settings. No other layer depends on a client's protocol."""
