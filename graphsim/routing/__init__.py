"""Candidate routes, their scores, the cache and the shortest-path kernels."""
