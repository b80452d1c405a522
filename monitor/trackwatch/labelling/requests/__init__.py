"""Requests for labels: making them, handing them over, and taking the answers back."""
