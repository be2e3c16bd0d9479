apiVersion: v1
kind: Service
metadata:
  name: controller
spec:
  type: LoadBalancer
  selector: {app: controller}
  ports:
    - port: 17070
