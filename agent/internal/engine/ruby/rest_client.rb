# frozen_string_literal: true

# The part of the rest-client gem, which came with Chef 11, that cookbooks use: AWS's s3_file among them.
module RestClient
  # A status other than 2xx.
  class Exception < RuntimeError
    attr_reader :response

    def initialize(response = nil)
      @response = response
      super("the server answered with status #{http_code}")
    end

    def http_code
      response&.code
    end

    def http_body
      response&.body
    end
  end

  class ExceptionWithResponse < RestClient::Exception; end
  class RequestFailed < ExceptionWithResponse; end

  ERRORS = { 301 => :MovedPermanently, 302 => :Found, 304 => :NotModified, 307 => :TemporaryRedirect, 400 => :BadRequest,
             401 => :Unauthorized, 403 => :Forbidden, 404 => :ResourceNotFound, 500 => :InternalServerError }
           .transform_values { |name| const_set(name, Class.new(RequestFailed)) }.freeze
  NotFound = ResourceNotFound

  # The body, with the rest of the answer. With raw_response the body is in file instead.
  class Response < String
    attr_reader :code, :headers, :file

    def initialize(answer, raw)
      super()
      @code = answer.code.to_i
      @headers = answer.each_header.map { |name, value| [name.tr('-', '_').to_sym, value] }.to_h
      @file = Tempfile.new('muster-download-', binmode: true) if raw && code.between?(200, 299)
      answer.read_body { |chunk| (file || self) << chunk }
      file&.close
    end

    def body
      String.new(self)
    end
  end

  # One request, which follows redirects if it is a GET or a HEAD.
  class Request
    OPTIONS = %i[method url headers payload raw_response timeout max_redirects].freeze

    def self.execute(options, &block)
      new(options).execute(&block)
    end

    def initialize(options)
      unknown = options.keys - OPTIONS
      raise ArgumentError, "Muster's RestClient has no option #{unknown.first}; it has #{OPTIONS.join(', ')}" unless unknown.empty?

      @options = { max_redirects: 10, timeout: 60, headers: {} }.merge(options)
      @verb = options.fetch(:method).to_s.upcase
      @uri = URI.parse(options.fetch(:url))
    end

    def execute
      response = transmit
      return yield(response, self, response) if block_given?
      return response if response.code.between?(200, 299)
      raise ERRORS.fetch(response.code, RequestFailed), response unless follow?(response)

      Request.execute(@options.merge(url: @uri.merge(response.headers[:location]).to_s, max_redirects: @options[:max_redirects] - 1))
    end

    private

    def follow?(response)
      response.code.between?(301, 308) && response.headers[:location] && %w[GET HEAD].include?(@verb) && @options[:max_redirects] > 0
    end

    def transmit
      http = Net::HTTP.new(@uri.hostname, @uri.port, *RestClient.proxy_arguments)
      http.use_ssl = @uri.scheme == 'https'
      http.read_timeout = @options[:timeout]
      response = nil
      message = request
      RestClient.before_execution_procs.each { |hook| hook.call(message, @options) }
      http.request(message, @options[:payload]) { |answer| response = Response.new(answer, @options[:raw_response]) }
      response
    end

    # Set here, so that a hook can sign it.
    def host
      @uri.port == @uri.default_port ? @uri.host : "#{@uri.host}:#{@uri.port}"
    end

    def request
      headers = @options[:headers].map { |name, value| [name.is_a?(Symbol) ? name.to_s.tr('_', '-') : name, value.to_s] }.to_h
      Net::HTTPGenericRequest.new(@verb, !@options[:payload].nil?, @verb != 'HEAD', @uri.request_uri,
                                  { 'Accept-Encoding' => 'identity', 'Host' => host }.merge(headers))
    end
  end

  class << self
    attr_accessor :proxy

    def before_execution_procs
      @before_execution_procs ||= []
    end

    def add_before_execution_proc(&hook)
      before_execution_procs << hook
    end

    def reset_before_execution_procs
      before_execution_procs.clear
    end

    def proxy_arguments
      return [:ENV] unless proxy.to_s.start_with?('http')

      uri = URI.parse(proxy)
      [uri.hostname, uri.port, uri.user, uri.password]
    end

    %i[get head delete].each do |verb|
      define_method(verb) { |url, headers = {}, &block| Request.execute({ method: verb, url: url, headers: headers }, &block) }
    end

    %i[post put].each do |verb|
      define_method(verb) do |url, payload, headers = {}, &block|
        payload = URI.encode_www_form(payload) if payload.is_a?(Hash)
        Request.execute({ method: verb, url: url, payload: payload, headers: headers }, &block)
      end
    end
  end
end
