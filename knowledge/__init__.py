"""Every bundled knowledge file, shipped as package data."""
