"""What a watch learns and remembers: normals, episodes and alerts."""
