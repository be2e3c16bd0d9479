release: "1.0"
subPath: ""
# The server's first act is a migration. As a flaw, it fails when it has run before.
migratesOnlyOnce: false
