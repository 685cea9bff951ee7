# Runs `tutor grade` on Linux for instructors on macOS and Windows. docs/confinement.md has the
# commands, which give the container no network.
FROM python:3.15-slim

COPY pyproject.toml README.md LICENSE /src/
COPY tutor /src/tutor
# Any other packages that your lessons import, separated by spaces.
ARG PACKAGES=""
RUN pip install --no-cache-dir "/src[langgraph]" $PACKAGES && rm -r /src

# Mount your files at /private/work. Only root can enter /private, and where Docker's Linux has
# no Landlock, each notebook runs as another user.
RUN mkdir -m 700 /private
ENV TUTOR_SWITCH_USER=1
WORKDIR /private/work
ENTRYPOINT ["tutor"]
