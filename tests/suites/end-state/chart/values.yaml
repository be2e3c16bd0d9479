# Seconds after which it asks for the API server's version again. With 0, it asks once.
retry: 0
# What it calls its catalog.
catalog: community
