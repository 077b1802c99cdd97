openapi: 3.0.1
info:
  title: baskets
  version: "1"
paths:
  /baskets:
    get:
      responses:
        default:
          description: The open baskets
      x-amazon-apigateway-integration:
        type: http_proxy
        httpMethod: GET
        uri: https://backend.example.com/baskets
        payloadFormatVersion: "1.0"
