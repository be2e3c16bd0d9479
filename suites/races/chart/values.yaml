# A file in programs/, run as a Deployment.
program: ""
# Whether the program, or the hook, has its fix.
fixed: false
# Run a hook that calls a Service by name.
hook: false
