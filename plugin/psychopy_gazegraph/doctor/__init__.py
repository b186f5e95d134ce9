"""The checks of `gazegraph doctor`. Each imports what it checks, which may be what is broken."""
