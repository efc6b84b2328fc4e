"""Many runs in order, and which to ship."""
