image: nginx:1.26
password: ""
