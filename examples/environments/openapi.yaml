openapi: 3.0.1
info:
  title: orders
  version: "1"
paths:
  /orders:
    get:
      responses:
        "200":
          description: The open orders
      x-amazon-apigateway-integration:
        type: http_proxy
        httpMethod: GET
        uri: https://${stageVariables.backend}/orders
