"""A coordinator over one engine or many, here or on a cluster. To its parent it is just another engine.

It keeps the one journal and the one cap on cost, steers a search for capacity, and reads the servers' metrics.
"""
