services:
  tool:
    image: "tool:${SIZE}"
