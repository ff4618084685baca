"""What conversations cost, as an estimate at API prices: one at a time, and all together."""
