"""PsychoPy Builder: components that write calls, and the runtime that those calls reach."""
