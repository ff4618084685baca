"""Which sessions are one agent, and its one status. Every screen and command takes state and wording from here."""
