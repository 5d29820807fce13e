FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY migrations migrations
RUN python -m venv /opt/hakari \
 && /opt/hakari/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/hakari /opt/hakari
RUN useradd --uid 10001 --no-create-home hakari && install -d -o hakari /data
USER hakari
ENV PATH=/opt/hakari/bin:$PATH HAKARI_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["hakari", "serve", "--host", "0.0.0.0"]
