# One of those in ../README.md. With none, the operator is sound.
flaw: ""
