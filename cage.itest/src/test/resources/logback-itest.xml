<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="cage" level="${cage.itest.log:-warn}"/>
  <root level="warn">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
