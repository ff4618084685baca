"""What the person does to an agent, and how it reaches that agent."""
