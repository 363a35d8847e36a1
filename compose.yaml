# Several classes at http://localhost:8080/numviz/. See docs/deployment.md.
services:
  app:
    build: .
    image: numviz
    read_only: true
    # On disk: uploads and models in a tmpfs would count as memory.
    volumes: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    environment:
      STREAMLIT_SERVER_BASE_URL_PATH: numviz
      NUMVIZ_TRAINING: ${NUMVIZ_TRAINING:-on}
      STREAMLIT_SERVER_XSRF_COOKIE_SAME_SITE: ${COOKIE_SAME_SITE:-lax}
      STREAMLIT_SERVER_XSRF_COOKIE_PARTITIONED: ${COOKIE_PARTITIONED:-false}
    deploy:
      replicas: ${REPLICAS:-2}

  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      # The app has no login, so only this computer reaches it until LISTEN says otherwise.
      - ${LISTEN:-127.0.0.1}:${PORT:-8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      app:
        condition: service_healthy
        restart: true
