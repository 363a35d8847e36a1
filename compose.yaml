# Several classes at http://HOST:8080/numviz/. See docs/deployment.md.
services:
  app:
    build: .
    image: numviz
    read_only: true
    tmpfs: /tmp:mode=1777,size=1g
    cap_drop: [ALL]
    restart: unless-stopped
    environment:
      STREAMLIT_SERVER_BASE_URL_PATH: numviz
      NUMVIZ_TRAINING: ${NUMVIZ_TRAINING:-on}
    deploy:
      replicas: ${REPLICAS:-2}

  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - ${PORT:-8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      app:
        condition: service_healthy
        restart: true
