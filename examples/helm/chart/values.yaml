greeting: Hello
password: ""
