"""The monitor: four processes around one store, so that receiving waits for nothing else.

receiver   takes messages, stores and acknowledges them, and supervises the others
archiver   compresses tracks, watches them for drift, expires old ones
scorer     joins labels with frames, and scores the parts that changed
web        /metrics, the pages, and the routes behind the commands
"""
