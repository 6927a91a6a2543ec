format: 1
name: careless
steps: [plan, show_plan, apply, destroy]
writes: [tally.txt]
tools: {ls: [ls]}
commands:
  look: {tool: ls, steps: [apply]}
