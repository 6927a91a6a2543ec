services:
  www:
    image: ${IMAGE}
    command: [httpd, -f, -p, "8080", -h, /www]
    ports: ["127.0.0.1:${PORT:-8080}:8080"]
    volumes: ["./www:/www:ro"]
    stop_grace_period: 1s
