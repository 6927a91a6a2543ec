resources: [../../base]
namePrefix: cofferdam-sample-
