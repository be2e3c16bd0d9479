version: v1
declarePort: false
