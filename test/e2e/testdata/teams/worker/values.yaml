image: web:v1
