format: 1
name: stranger
steps: [plan, apply, output, exec]
settings: {properties: {guesses: {default: [hunter2]}}}
writes: ["*.json", "source/*.json", "**/notes.txt", "own.sh"]
fixed: {fixed.tf: "# reviewed"}
state: ["*.state"]
returns: [kept.lock]
tools: {echo: [echo], cat: [cat], bash: [bash]}
commands:
  plain: {tool: echo, steps: [apply], args: [plain ran]}
  only-in-plan: {tool: echo, steps: [plan]}
  name: {tool: echo, steps: [apply], args: ["{it:name}"]}
  input: {tool: echo, steps: [apply], args: ["{it:input}"]}
  file: {tool: echo, steps: [apply], args: ["{it:file}"]}
  text: {tool: echo, steps: [apply], args: ["{it:text}"]}
  argument: {tool: echo, steps: [apply, exec], args: ["{it:argument}"]}
  many: {tool: echo, steps: [apply], args: [{repeat: ["{it:text}"]}]}
  exports: {tool: bash, steps: [apply], args: [-c, "echo port $PORT"], env: {OWN: x}, exports: true}
  inline: {tool: echo, steps: [apply], env: {IT: "{it:data}"}, holes: {it: {via: inline, format: text}}}
  print: &print {tool: cat, steps: [apply], args: ["{it:data}"], holes: {it: {format: text}}}
  capture-text: {<<: *print, capture: {format: text}}
  capture-json: {<<: *print, holes: {}, capture: {format: json, keep: [""]}}
  capture-badly: {<<: *print, capture: {format: json}}
  script: {tool: bash, steps: [apply], args: ["{it:source}"], env: {ROOT: "{host:root}", STATE: "{host:state}"}}
  yaml: {tool: cat, steps: [apply], args: ["{it:source}"], capture: {format: yaml}}
  json: {tool: cat, steps: [apply], args: ["{it:source}"], capture: {format: json}}
