"""The monitor: four processes around one store, so that receiving waits for nothing else.

receiver   takes messages, stores and acknowledges them, joins labels with frames
archiver     compresses tracks, watches them for drift, expires old ones
scorer     scores the parts that changed
web        /metrics and the review pages
"""
